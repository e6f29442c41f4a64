"""What commands share: arguments, output and progress."""
