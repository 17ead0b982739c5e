"""Typed frontmatter documents."""
