import io.delta.storage.HadoopFileSystemLogStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** A log store for FolderBucket that is safe beside other processes, since a link fails if its name is taken. */
public class ConditionalLogStore extends HadoopFileSystemLogStore {
  public ConditionalLogStore(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void write(Path path, Iterator<String> lines, Boolean overwrite, Configuration configuration)
      throws IOException {
    var target = java.nio.file.Path.of(path.toUri().getPath());
    var draft = Files.createTempFile(Files.createDirectories(target.getParent()), ".draft", "");
    try {
      Files.write(draft, (Iterable<String>) () -> lines);
      if (overwrite) Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
      else Files.createLink(target, draft);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  @Override
  public Boolean isPartialWriteVisible(Path path, Configuration configuration) {
    return false;
  }
}
