import io.unitycatalog.server.UnityCatalogServer;

/** Serves Unity Catalog on loopback, until its input closes. Its own main also listens beyond that. */
public class UnityServer {
  public static void main(String[] args) throws Exception {
    UnityCatalogServer.builder().port(Integer.parseInt(args[0])).build().start();
    System.in.read();
    System.exit(0);
  }
}
