"""Limit cycles."""
