"""JEXL expressions, compiled to SQL."""
