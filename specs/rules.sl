# What goes with a high income, and which measurements of a car are directly related?
data("census")
found <- ~ education + marital.status + occupation + income | apriori(support=0.02, confidence=0.6)
rules(found) |> head(10)

data("mtcars")
~ . | scale | glasso(rho=0.5)
