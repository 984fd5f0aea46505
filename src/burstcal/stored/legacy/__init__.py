"""Earlier versions of our files, and their migrations. Only `stored` imports them."""
