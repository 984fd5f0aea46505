"""The second stage of `pooled`: what the site, the hour and the last minutes say of a pair."""
