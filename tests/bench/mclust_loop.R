# Rscript mclust_loop.R TABLE RESULT FEWEST MOST
# Fits each row of TABLE with the best of FEWEST to MOST Gaussians, writes the log-likelihoods and
# mclust's BIC to RESULT, and prints the seconds that the loop took.
suppressPackageStartupMessages(library(mclust))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.matrix(read.csv(arguments[1], row.names = 1))
components <- as.integer(arguments[3]):as.integer(arguments[4])
fit_row <- function(x) {
  fit <- Mclust(x, G = components, modelNames = "V", verbose = FALSE)
  if (is.null(fit)) c(-Inf, -Inf) else c(fit$loglik, fit$bic)
}
seconds <- system.time(fits <- apply(rows, 1, fit_row))[["elapsed"]]
write.csv(data.frame(loglik = fits[1, ], bic = fits[2, ]), arguments[2], row.names = FALSE)
cat(seconds, "\n")
