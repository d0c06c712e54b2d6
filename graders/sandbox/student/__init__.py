"""What runs inside the student's process. The judge trusts none of it."""
