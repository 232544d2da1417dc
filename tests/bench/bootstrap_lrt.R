# Usage: Rscript bootstrap_lrt.R FILE K
# Prints the seconds, the statistic and the p-value of mclust's test of K against K + 1.
suppressMessages(library(mclust))
arguments <- commandArgs(trailingOnly = TRUE)
values <- read.csv(arguments[1])[[1]]
k <- as.integer(arguments[2])
timed <- function(most) {
  set.seed(1)
  seconds <- system.time(
    test <- mclustBootstrapLRT(values, "V", nboot = 999, maxG = most, verbose = FALSE)
  )[["elapsed"]]
  c(seconds, test$obs[most], test$p.value[most])
}
result <- timed(k)
# It always makes the tests of fewer components first.
if (k > 1) result[1] <- result[1] - timed(k - 1)[1]
cat(result, "\n")
