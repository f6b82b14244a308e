# The table and the pictures of a short paper. Pipe any of them to `write` for a file.
data("mtcars")

pairs(~ mpg + wt + hp)

small <- mpg ~ wt | lm
large <- mpg ~ wt + hp + factor(am) | lm; rlm
regtable(small, large, labels=c(wt="Weight", hp="Horsepower"))

plot(coef(large))
fitplot(large$lm, wt, color=am)
