"""The public function behind each command, and its result type."""
