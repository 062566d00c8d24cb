"""What monitors keep beside the posts: positions, health, spend and alerts."""
