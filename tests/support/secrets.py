"""The forms in which a secret is written. `{}` stands for it."""

from pathlib import Path

LEAKY_DAG = Path(__file__).parents[1] / "leaks" / "leaky_dag.py"
LEAKY_CONF = {"shop_pwd": "hunter9", "region": "eu-north"}

FORMS = [
    # URLs
    "postgres://bob:{}@db/shop",
    "sync postgres://bob:{}@db/shop",
    "redis://:{}@cache:6379/0",
    "bob:{}@db.example.com:5432/shop",
    "jdbc:oracle:thin:scott/{}@db:1521:orcl",
    "jdbc:postgresql://db/shop?user=bob&password={}&ssl=true",
    "jdbc:sqlserver://db;user=bob;password={};encrypt=true",
    "host=db user=bob password={} dbname=shop",
    "DefaultEndpointsProtocol=https;AccountName=acme;AccountKey={}",
    # Signed URLs
    "https://acct.blob.core.windows.net/c?sv=1&sig={}",
    "https://lake.s3.amazonaws.com/a?X-Amz-Expires=60&X-Amz-Signature={}",
    "https://lake.s3.amazonaws.com/a?X-Amz-Security-Token={}&X-Amz-Expires=60",
    "https://storage.googleapis.com/a?X-Goog-Signature={}",
    "https://api.example.com/v1?api_key={}",
    "https://api.example.com/v1?a=1&token={}",
    # Headers
    "Authorization: Bearer {}",
    "curl -H 'Authorization: Basic {}' https://api.example.com",
    'curl -H "X-Api-Key: {}" https://api.example.com',
    "Cookie: session={}; theme=dark",
    '{{"Authorization": "Token {}"}}',
    # Environment variables and settings
    "PGPASSWORD={} psql -h db",
    "export AWS_SECRET_ACCESS_KEY='{}'",
    'MYSQL_PWD="{}" mysql shop',
    "DB_PASS={} ./load.sh",
    "GITHUB_TOKEN={} make",
    "aws_secret_access_key = {}",
    "password: {}",
    '{{"user": "bob", "password": "{}"}}',
    "spark.conf.set('fs.azure.account.key.acme.dfs.core.windows.net', '{}')",
    'spark.sql("select 1"); spark.read.option("password", "{}")',
    "-----BEGIN RSA PRIVATE KEY----- {} -----END RSA PRIVATE KEY-----",
    # Commands
    "curl -u bob:{} https://api.example.com/x",
    "curl -sS --user 'bob:{}' https://api.example.com/x",
    "sqlplus scott/{}@orcl",
    "expdp system/{} schemas=hr",
    "mysql -h db -u bob -p{} shop",
    "sqlcmd -S db -U bob -P {}",
    "sshpass -p {} scp a b",
    "redis-cli -h cache -a {} ping",
    "docker login -u bob -p {}",
    "sqoop import --username bob --password {}",
    "tool --client-secret={} run",
    "tool --token {}",
    "['tool', '--api-key', '{}']",
    "aws configure set aws_secret_access_key {}",
    # Source code
    'os.environ["DB_PASSWORD"] = "{}"',
    "os.getenv('API_TOKEN', '{}')",
    'Variable.get("db_secret", default_var="{}")',
    'password: str | None = "{}"',
    'api_key = """{}"""',
    'requests.get(url, auth=("bob", "{}"))',
    "HTTPBasicAuth(user, '{}')",
    'ftp.login("bob", "{}")',
    # SQL
    "create database link l connect to u identified by {} using 'x'",
    'ALTER USER bob IDENTIFIED BY "{}"',
    "CREATE USER bob IDENTIFIED WITH mysql_native_password BY '{}'",
    "CREATE ROLE bob LOGIN PASSWORD '{}'",
    "CREATE LOGIN bob WITH PASSWORD = N'{}'",
    "CREATE DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'a', SECRET = '{}'",
    "CREATE SECRET (TYPE s3, KEY_ID 'a', SECRET '{}')",
    "COPY t FROM 's3://lake/t' CREDENTIALS 'aws_access_key_id=a;aws_secret_access_key={}'",
    "COPY INTO t FROM @s CREDENTIALS = (AWS_KEY_ID = 'a' AWS_SECRET_KEY = '{}')",
    "SELECT * FROM dblink('host=db password={}', 'select 1')",
    "SELECT 1; SET fs.s3a.secret.key={}",
    "CREATE TABLE t WITH ('connector' = 'jdbc', 'password' = '{}')",
]
