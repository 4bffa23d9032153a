# Makes tests/data/learn/survival, with R's survival and glmnet. From the project's root:
#   Rscript tests/reference/survival.R [lung1.csv.gz]
# Features are the columns with an underscore. Columns are counted from 0, and -1 stands for NA.
suppressMessages({
  library(glmnet)
  library(survival)
})
stored <- function(file) file.path("tests/data/learn/survival", file)

# A path is compared on its first `points`, since glmnet takes minutes to converge far down some.
expect <- function(name, table, time, event, points) {
  lines <- c()
  say <- function(key, values) {
    values <- sprintf("%.11g", ifelse(is.na(values), -1, values))
    lines <<- c(lines, sprintf('"%s": [%s]', key, paste(values, collapse = ",")))
  }
  x <- as.matrix(table[grepl("_", names(table))])
  y <- Surv(table[[time]], table[[event]])
  n <- nrow(x)
  deviations <- apply(x, 2, sd) * sqrt((n - 1) / n)
  z <- scale(x, TRUE, deviations)
  few <- seq_len(min(12, n %/% 12))
  tight <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 100)

  for (ties in c("efron", "breslow")) {
    fit <- coxph(y ~ x[, few], ties = ties, control = tight)
    say(ties, t(cbind(coef(summary(fit))[, c(1, 3, 5)], confint(fit))))
    say(paste0(ties, "_risks"), head(predict(fit, reference = "sample"), 20))
    wald <- function(column) coef(summary(coxph(y ~ column, ties = ties, control = tight)))[5]
    say(paste0(ties, "_univariate"), apply(z, 2, wald))
  }
  say("ridge", coef(coxph(y ~ ridge(z, theta = 3, scale = FALSE), control = tight)) / deviations)
  terms <- data.frame(z[, few])
  fit <- step(coxph(y ~ ., terms, control = tight), trace = 0)
  say("step_aic", fit$anova$AIC)
  say("step_weights", coef(fit) / deviations[match(names(coef(fit)), names(terms))])

  # The second risk has ties.
  risks <- cbind(x[, 1], (x[, 2] > x[1, 2]) + (x[, 3] > x[1, 3]))
  both <- concordance(y ~ risks, reverse = TRUE)
  say("c_index", t(coef(both) + outer(sqrt(diag(vcov(both))), qnorm(c(0.5, 0.025, 0.975)))))
  say("c_index_paired", -diff(coef(both)) / sqrt(c(1, -1) %*% vcov(both) %*% c(1, -1)))
  groups <- risks[, 2]
  curves <- survfit(y ~ groups)
  say("kaplan_meier", with(curves, rbind(time, n.risk, n.event, n.censor, surv, lower, upper))[, seq(1, length(curves$time), 1 + n %/% 200)])
  say("medians", t(summary(curves)$table[, c("median", "0.95LCL", "0.95UCL")]))
  say("log_rank", sapply(list(groups, groups > 0), function(by) unlist(survdiff(y ~ by)[c("chisq", "pvalue")])))

  # glmnet converges far more slowly on columns that are not centred.
  span <- if (n < ncol(x)) 1e-2 else 1e-4
  grid <- min(points + 12, 100)
  for (alpha in c(1, 0.5)) {
    key <- function(part) paste0(if (alpha == 1) "lasso_" else "net_", part)
    fit <- cv.glmnet(z, y,
      family = "cox", cox.ties = "breslow", alpha = alpha, foldid = (seq_len(n) - 1) %% 5 + 1,
      nlambda = grid, lambda.min.ratio = span^((grid - 1) / 99), control = list(thresh = 1e-18, maxit = 1e9)
    )
    last <- min(points, length(fit$lambda))
    say(key("points"), if (points == 100) last else NA)
    say(key("at"), fit$lambda[1:last])
    say(key("loss"), fit$cvm[1:last])
    say(key("error"), fit$cvsd[1:last])
    say(key("chosen"), fit$index - 1)
    say(key("coefficients"), fit$glmnet.fit$beta[, last])
  }
  writeLines(c("{", paste(lines, collapse = ",\n"), "}"), stored(paste0(name, ".json")))
}

# Correlated features of very different sizes. Times are rounded up to whole `unit`s.
synthetic <- function(name, cases, features, unit, points) {
  x <- matrix(rnorm(cases * features), cases) + rnorm(cases)
  event <- rexp(cases, exp(x[, 1] - 0.7 * x[, 2] + 0.5 * x[, 3]))
  censoring <- rexp(cases, 0.4)
  x <- signif(sweep(x + 3, 2, 10^(seq_len(features) %% 7 - 3), "*"), 5)
  time <- ceiling(pmin(event, censoring) / unit)
  table <- data.frame(time, event = as.integer(event < censoring), x = x)
  names(table) <- sub("x.", "x_", names(table))
  write.csv(table, stored(paste0(name, ".csv")), row.names = FALSE, quote = FALSE)
  expect(name, read.csv(stored(paste0(name, ".csv"))), "time", "event", points)
}

set.seed(1)
synthetic("tied", 120, 12, 0.2, 100)
synthetic("untied", 48, 60, 1e-5, 30)
for (path in commandArgs(TRUE)) expect("lung1", read.csv(path), "Survival.time", "deadstatus.event", 16)
