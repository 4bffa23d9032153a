# Times one job for benches/steps.rs: FILE CASES JOB. Prints CPU seconds and the job's figure.
given <- commandArgs(TRUE)
all <- matrix(readBin(given[1], "double", file.size(given[1]) / 8), as.integer(given[2]))
y <- all[, 1]
folds <- all[, 2] + 1
x <- all[, -(1:2)]
job <- given[3]
suppressMessages(library(if (job == "lars") "lars" else "glmnet", character.only = TRUE))
scale <- 1
time <- system.time(figure <- switch(job,
  lars = {
    assignInNamespace("cv.folds", function(...) split(seq_along(y), folds), "lars")
    lars(x, y, use.Gram = FALSE)
    min(cv.lars(x, y, plot.it = FALSE, use.Gram = FALSE)$cv)
  },
  bootstraps = {
    scale <- 5
    set.seed(1)
    mean(replicate(100 / scale, {
      rows <- sample(length(y), replace = TRUE)
      min(cv.glmnet(x[rows, ], y[rows], family = "binomial", foldid = folds[rows])$cvm)
    }))
  },
  cox = min(cv.glmnet(x, cbind(time = abs(y), status = y > 0), family = "cox", cox.ties = "breslow", foldid = folds)$cvm),
  net = min(cv.glmnet(x, y, family = "binomial", alpha = 0.5, foldid = folds)$cvm),
  min(cv.glmnet(x, y, family = job, foldid = folds)$cvm)
))
cat(scale * (time[1] + time[2]), figure)
