import java.net.URI;
import java.net.URISyntaxException;

/** Prints whether Java takes each argument for a URI. */
public class Uris {
  public static void main(String[] arguments) {
    for (String argument : arguments) {
      try {
        new URI(argument);
        System.out.println(true);
      } catch (URISyntaxException refused) {
        System.out.println(false);
      }
    }
  }
}
