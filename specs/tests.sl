# Do cars with a manual gearbox use less fuel, and does the gearbox go with the engine?
data("mtcars")

mpg ~ am | t.test; pooled = t.test(var.equal=TRUE); wilcox.test
mpg ~ cyl | kruskal.test
am ~ vs | chisq.test; fisher.test

# Four outcomes make four tests, so the p-values are adjusted.
several <- c(mpg, hp, wt, qsec) ~ am | t.test
test(several) |> mutate(holm = p.adjust(p_value)) |> select(task, estimate, p_value, holm)
