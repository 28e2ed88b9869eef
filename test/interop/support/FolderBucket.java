import java.net.URI;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** Stands in for S3 on the cluster: s3://lake/x is the local file /x. */
public class FolderBucket extends RawLocalFileSystem {
  @Override
  public String getScheme() {
    return "s3";
  }

  @Override
  public URI getUri() {
    return URI.create("s3://lake");
  }
}
