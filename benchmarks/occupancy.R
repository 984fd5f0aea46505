# Fits occu(~1 ~1) to each detection history given, and prints its occupancy.
suppressMessages(library(unmarked))
for (path in commandArgs(trailingOnly = TRUE)) {
  y <- as.matrix(read.csv(path, row.names = 1))
  effort <- as.matrix(read.csv(file.path(dirname(path), "effort.csv"), row.names = 1))
  frame <- unmarkedFrameOccu(y, obsCovs = list(effort = effort))
  cat(plogis(coef(suppressWarnings(occu(~1 ~1, frame, se = FALSE)), "state")), "\n")
}
