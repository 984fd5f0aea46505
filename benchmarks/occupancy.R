# Runs the recipe of docs/r.md on each export given, and prints occupancy with its interval, and detection.
arguments <- commandArgs(trailingOnly = TRUE)
page <- readLines(arguments[1], encoding = "UTF-8")
fences <- grep("^```", page)
opens <- grep("^```r$", page)[1]
recipe <- page[(opens + 1):(fences[fences > opens][1] - 1)]
for (path in arguments[-1]) {
  lines <- sub("history/fox_surveys.csv", path, recipe, fixed = TRUE)
  lines <- sub("history/effort.csv", file.path(dirname(path), "effort.csv"), lines, fixed = TRUE)
  invisible(capture.output(suppressWarnings(suppressMessages(eval(parse(text = lines))))))
  # One history has nothing to pool.
  psi <- if (length(fits) > 1) pooled["psi(Int)", ] else c(each[1], confint(fits[[1]], type = "state"))
  cat(plogis(psi), "")
  cat(plogis(mean(each["p(Int)", ])), "\n")
}
