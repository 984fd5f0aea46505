"""Our own files. Each released version stays readable."""
