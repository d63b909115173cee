import java.util.Arrays;
import java.util.Scanner;
import net.spy.memcached.AddrUtil;
import net.spy.memcached.MemcachedClient;

public class Adapter {
  public static void main(String[] args) throws Exception {
    MemcachedClient client = new MemcachedClient(AddrUtil.getAddresses(Arrays.asList(args).subList(1, args.length)));
    for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
      try {
        System.out.println(run(client, lines.nextLine().split(" ")));
      } catch (Exception error) {
        System.out.println("error " + error.toString().replaceAll("\\s", " "));
      }
    }
    System.exit(0);
  }

  static String run(MemcachedClient client, String[] words) throws Exception {
    String key = words[1];
    switch (words[0]) {
      case "get":
        Object found = client.get(key);
        return found == null ? "no" : "value " + found;
      case "incr":
        long count = client.incr(key, 1);
        return count < 0 ? "no" : "value " + count;
      case "set":
        return client.set(key, 0, words[2]).get() ? "ok" : "no";
      case "add":
        return client.add(key, 0, words[2]).get() ? "ok" : "no";
      default:
        return client.delete(key).get() ? "ok" : "no";
    }
  }
}
