"""Controls and views that know nothing of any one panel."""
