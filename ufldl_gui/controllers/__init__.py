"""Menus, file flows and navigation: what the user's commands do."""
