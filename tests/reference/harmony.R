# Writes tests/data/learn/harmony.json: a synthetic table, what sva::ComBat makes of it, and psych's
# intraclass correlations. Also writes hosny_combat.txt, from the folder of Hosny's tables that is its
# argument. Run it from the project's root.
suppressMessages({
  library(sva)
  library(psych)
})
set.seed(1)
digits <- function(x) signif(x, 6)
n <- 36
p <- 7
batch <- sample(rep(c("a", "b", "c"), c(16, 12, 8)))
age <- round(rnorm(n, 60, 9) + 4 * (batch == "b"))
stage <- sample(c("i", "ii", "iii"), n, TRUE)
of <- match(batch, c("a", "b", "c"))
plain <- digits(t(sapply(1:p, function(feature) {
  10^(feature - 3) * (rnorm(3)[of] + runif(3, 0.5, 2)[of] * rnorm(n) + 0.05 * age + 0.7 * (stage == "ii"))
})))
flat <- plain
flat[2, batch == "c"] <- 1
gaps <- plain
gaps[cbind(c(1, 1, 4, 6), c(3, 20, 7, 31))] <- NA
lone <- replace(batch, 5, "d")
both <- model.matrix(~ age + stage)

json <- function(x) {
  if (is.list(x)) {
    return(paste0("{", paste0('"', names(x), '":', sapply(x, json), collapse = ",\n"), "}"))
  }
  cells <- if (is.character(x)) paste0('"', x, '"') else ifelse(is.na(x), "null", sprintf("%.12g", x))
  paste0("[", paste(cells, collapse = ","), "]")
}
combat <- function(...) t(suppressMessages(ComBat(...)))
icc <- function(cases, raters, error, bias) {
  table <- digits(rnorm(cases) + matrix(rnorm(cases * raters, sd = error), cases) + rep(rnorm(raters, sd = bias), each = cases))
  found <- ICC(table, lmer = FALSE)$results
  list(raters = raters, values = t(table), icc = found$ICC, low = found$`lower bound`, high = found$`upper bound`)
}
writeLines(json(list(
  labels = list(batch = batch, lone = lone, age = as.character(age), stage = stage),
  tables = list(plain = t(plain), flat = t(flat), gaps = t(gaps)),
  combat = list(
    plain = combat(plain, batch),
    covariates = combat(plain, batch, both),
    reference = combat(plain, batch, both, ref.batch = "b"),
    mean_only = combat(plain, batch, both, mean.only = TRUE),
    mean_only_reference = combat(plain, batch, mean.only = TRUE, ref.batch = "c"),
    lone = combat(plain, lone, both),
    flat = combat(flat, batch, both),
    gaps = combat(gaps, batch, both),
    gaps_reference = combat(gaps, batch, both, ref.batch = "a")
  ),
  icc = list(
    few = icc(4, 2, 0.3, 0.1), biased = icc(25, 3, 0.4, 1), poor = icc(30, 2, 2, 0.1),
    close = icc(12, 11, 0.001, 0.001), many = icc(300, 2, 0.6, 0.2)
  )
)), "tests/data/learn/harmony.json")

sites <- c("harvardrt", "maastro", "radboud", "moffitt", "mumc", "m-spore")
tables <- lapply(sites, function(site) {
  table <- read.csv(file.path(commandArgs(TRUE)[1], paste0(site, ".csv.gz")), na.strings = c("", "nan", "N/A"))
  table <- as.matrix(table[setdiff(names(table), c("id", "surv2yr"))])
  table[apply(is.finite(table), 1, any), ]
})
adjusted <- combat(t(do.call(rbind, tables)), rep(sites, sapply(tables, nrow)))
writeLines(sprintf("%.12g", colSums(adjusted * sin(seq_len(nrow(adjusted))), na.rm = TRUE)), "tests/data/learn/hosny_combat.txt")
