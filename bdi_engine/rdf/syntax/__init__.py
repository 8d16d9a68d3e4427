"""What each family of formats needs before Oxigraph can parse it safely and without loss."""
