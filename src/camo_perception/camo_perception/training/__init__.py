"""Trains CODCEF over a frozen encoder."""
