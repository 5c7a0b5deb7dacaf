"""Rendering only: figures that were computed elsewhere become terminal text and HTML pages."""
