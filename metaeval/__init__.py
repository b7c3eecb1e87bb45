"""Which automatic metric matches human judgment, and where does it fail?"""
