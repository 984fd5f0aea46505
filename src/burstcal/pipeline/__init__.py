"""The steps of the work: load, fit, predict and assemble, in blocks and on workers."""
