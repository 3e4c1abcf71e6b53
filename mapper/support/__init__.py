"""What every stage needs: errors, limits, files, deadlines and child processes."""
