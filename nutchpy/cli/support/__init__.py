"""What commands share: flags, output and progress."""
