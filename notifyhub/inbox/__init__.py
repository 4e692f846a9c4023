"""In-app messages: what each person's inbox holds, and who is connected to it."""
