# Rscript mclust_loop.R TABLE RESULT
# Fits two Gaussians to each row of TABLE, writes the log-likelihoods to RESULT, and prints the
# seconds that the loop took.
suppressPackageStartupMessages(library(mclust))
files <- commandArgs(trailingOnly = TRUE)
rows <- as.matrix(read.csv(files[1], row.names = 1))
fit_row <- function(x) {
  fit <- Mclust(x, G = 2, modelNames = "V", verbose = FALSE)
  if (is.null(fit)) -Inf else fit$loglik
}
seconds <- system.time(loglik <- apply(rows, 1, fit_row))[["elapsed"]]
write.csv(data.frame(loglik), files[2], row.names = FALSE)
cat(seconds, "\n")
