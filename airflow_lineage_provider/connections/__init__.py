"""Turns Airflow's connections and configuration into clients, files, catalogs and delivery targets."""
