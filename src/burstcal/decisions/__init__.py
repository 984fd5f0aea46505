"""Accept, review and reject: policies and their promises."""
