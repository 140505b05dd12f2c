package moteql;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * Runs the Flink SQL that MoteQL writes, on a cluster that needs no SQL gateway and no connector.
 *
 * <pre>
 * files SCRIPT FOLDER                                   an exported script, on the files in a folder
 * bridge NAME HOST PORT TOKEN SCRIPT RESULT INPUT...    a job whose rows MoteQL sends and takes; SCRIPT is in base64
 * </pre>
 */
public final class Runner {
    public static void main(String[] args) throws Exception {
        if (args.length == 3 && args[0].equals("files")) {
            runOnFiles(Files.readString(Path.of(args[1])), args[2]);
        } else if (args.length > 7 && args[0].equals("bridge")) {
            runBridged(args);
        } else {
            throw new IllegalArgumentException("usage: files SCRIPT FOLDER");
        }
    }

    /** Batch mode takes rows in any order, where a watermark would drop some unseen. */
    private static void runOnFiles(String script, String folder) throws Exception {
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        prepare(tables);
        for (String statement : statements(script)) {
            tables.executeSql(statement.replace("${data}", folder.replace("'", "''"))).await();
        }
    }

    private static void runBridged(String[] args) throws Exception {
        Configuration config = new Configuration();
        // MoteQL has the rows to start again from, so a restart here could only lose or double some.
        config.setString("restart-strategy.type", "none");
        config.setString("execution.runtime-mode", "STREAMING");
        // A running query waits for each watermark to come back.
        config.setString("execution.buffer-timeout.interval", "2 ms");
        // A cluster's defaults must not drop state, or hold back watermarks.
        config.setString("table.exec.state.ttl", "0 ms");
        config.setString("table.exec.mini-batch.enabled", "false");
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment(config);
        env.getCheckpointConfig().disableCheckpointing();
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        prepare(tables);

        Bridge bridge = new Bridge(args[2], Integer.parseInt(args[3]), args[4]);
        bridge.addInputs(env, tables, List.of(args).subList(7, args.length));
        for (String statement : statements(new String(Base64.getDecoder().decode(args[5]), StandardCharsets.UTF_8))) {
            tables.executeSql(statement);
        }
        bridge.addResult(env, tables, tables.from(args[6]));
        env.executeAsync(args[1]);
    }

    private static void prepare(TableEnvironment tables) {
        tables.getConfig().set("table.local-time-zone", "UTC");
        Functions.register(tables);
    }

    /** A statement ends with the line that ends in a semicolon. No literal spans lines. */
    private static List<String> statements(String script) {
        List<String> all = new ArrayList<>();
        StringBuilder next = new StringBuilder();
        for (String line : script.split("\r?\n")) {
            if (line.startsWith("--")) {
                continue;
            }
            next.append(line).append('\n');
            if (line.endsWith(";")) {
                all.add(next.substring(0, next.length() - 2));
                next.setLength(0);
            }
        }
        return all;
    }
}
