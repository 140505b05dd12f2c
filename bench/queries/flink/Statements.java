import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/** Runs each argument as a statement, on a Flink inside this process that listens only on loopback. */
class Statements {
  public static void main(String[] statements) throws Exception {
    TableEnvironment flink = TableEnvironment.create(Configuration.fromMap(Map.of(
        "parallelism.default", Integer.toString(Runtime.getRuntime().availableProcessors()),
        "pipeline.object-reuse", "true",
        "jobmanager.bind-host", "127.0.0.1", "taskmanager.bind-host", "127.0.0.1", "rest.bind-address", "127.0.0.1")));
    for (String statement : statements) {
      flink.executeSql(statement).await();
    }
  }
}
