control <- lme4::lmerControl(calc.derivs = FALSE)
summary(lme4::lmer(y ~ service + (1 | s) + (1 | d) + (1 | dept), read.csv("ratings.csv"), control = control))
