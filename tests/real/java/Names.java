import io.openlineage.client.utils.DatasetIdentifier;
import io.openlineage.client.utils.SnowflakeUtils;
import io.openlineage.client.utils.filesystem.FilesystemDatasetUtils;
import io.openlineage.client.utils.jdbc.JdbcDatasetUtils;
import java.net.URI;
import java.util.Properties;

/** Prints the namespace and name that Spark, Flink and Hive give each argument: a URI, or "URL TABLE". */
public class Names {
  public static void main(String[] arguments) {
    for (String argument : arguments) {
      DatasetIdentifier found = identify(argument.split(" ", 2));
      System.out.println(found.getNamespace() + "\t" + found.getName());
    }
  }

  private static DatasetIdentifier identify(String[] given) {
    if (given.length == 1) {
      return FilesystemDatasetUtils.fromLocation(URI.create(given[0]));
    }
    if (given[0].startsWith("jdbc:")) {
      return JdbcDatasetUtils.getDatasetIdentifier(given[0], given[1], new Properties());
    }
    String account = SnowflakeUtils.parseAccountIdentifier(given[0]);
    return new DatasetIdentifier(given[1], SnowflakeUtils.SNOWFLAKE_NAMESPACE_PREFIX + account);
  }
}
