"""This provider's Airflow hook, and the Spark helper whose import path is public."""
