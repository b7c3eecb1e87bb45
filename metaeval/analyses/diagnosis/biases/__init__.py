"""Does a metric reward length, or favour a system?"""
