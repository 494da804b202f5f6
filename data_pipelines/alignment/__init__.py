"""From values typed in a table to labelled spans: find each on the page, then choose among hits."""
