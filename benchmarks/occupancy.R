# Fits occu(~1 ~1) to each detection history given, and prints its occupancy.
suppressMessages(library(unmarked))
for (path in commandArgs(trailingOnly = TRUE)) {
  y <- as.matrix(read.csv(path, row.names = 1))
  effort <- as.matrix(read.csv(file.path(dirname(path), "effort.csv"), row.names = 1))
  frame <- unmarkedFrameOccu(y, obsCovs = list(effort = effort))
  # From the default start the optimiser can stall at an occupancy of 1.
  fit <- suppressWarnings(occu(~1 ~1, frame, starts = c(0, qlogis(mean(y, na.rm = TRUE))), se = FALSE))
  cat(plogis(coef(fit, "state")), "\n")
}
