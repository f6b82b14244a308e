# Do cylinders matter for fuel use, once weight and power are allowed for?
data("mtcars")

small <- mpg ~ wt + log(hp) | lm
large <- mpg ~ wt + log(hp) + factor(cyl) | lm

anova(small, large)
anova(large, type=2)
vif(large)
contrasts(large, cyl)
margins(large)

# The same slopes, with the groups absorbed and errors that allow for unequal variances.
mpg ~ wt + log(hp) + fe(cyl) | lm(se="HC3") | coef(level=0.95)
