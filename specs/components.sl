# Reduce four measurements to two, cluster those, and count the clusters against the species.
data("iris")
axes <- ~ . - Species | pca(k=2, scale=TRUE)
components(axes)
loadings(axes)

flowers <- coordinates(axes) |> mutate(species=iris$Species)
data(flowers)
groups <- ~ PC1 + PC2 | gmm(k=3)
clusters(groups) |> left_join(flowers, by="row") |> count(cluster, species)
