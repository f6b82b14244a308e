# Which US states have similar rates of violent crime?
data("usarrests")

# How many groups are there?
~ . | scale | kmeans(k=2:8)

# A tree of the states, cut into four.
~ . | scale | hclust(k=4, method="ward.D2")

# The states least like their neighbours.
~ . | scale | lof(k=5)
