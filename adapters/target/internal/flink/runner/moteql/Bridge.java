package moteql;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;

/**
 * The job's two connections to MoteQL. Each begins with the token and its role, and then carries frames one way:
 * ROWS with a length and so many bytes, MARK with a watermark, and END. Rows for the job begin with their input's number.
 */
final class Bridge implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int ROWS = 'R', MARK = 'M', END = 'E';
    private static final TypeInformation<byte[]> BYTES = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

    private final String host, token;
    private final int port;

    Bridge(String host, int port, String token) {
        this.host = host;
        this.port = port;
        this.token = token;
    }

    private Socket connect(char role) throws IOException {
        Socket socket = new Socket();
        try {
            socket.connect(new InetSocketAddress(host, port), 10_000);
            socket.setTcpNoDelay(true);
            socket.setKeepAlive(true);
            socket.getOutputStream().write((token + role).getBytes(StandardCharsets.US_ASCII));
            return socket;
        } catch (IOException e) {
            socket.close();
            throw new IOException("cannot reach MoteQL at " + host + ":" + port + " (" + e.getMessage() + "); the node's option bridge sets that address");
        }
    }

    /** Each input is written "table column:TYPE column:TYPE ...". */
    @SuppressWarnings("deprecation")
    void addInputs(StreamExecutionEnvironment env, StreamTableEnvironment tables, List<String> inputs) {
        DataStream<byte[]> frames = env.addSource(new Source(this), "from MoteQL", BYTES).rebalance();
        for (int i = 0; i < inputs.size(); i++) {
            List<String> words = List.of(inputs.get(i).split(" "));
            RowType type = Rows.typeOf(words.subList(1, words.size()));
            DataStream<RowData> rows = frames.flatMap(new Decoder(i, type), InternalTypeInfo.of(type)).name(words.get(0));
            tables.createTemporaryView(words.get(0), rows, Schema.newBuilder().watermark(Rows.ROWTIME, "SOURCE_WATERMARK()").build());
        }
    }

    /** One task writes all rows, so a watermark that it sends has passed every parallel task. */
    void addResult(StreamExecutionEnvironment env, StreamTableEnvironment tables, Table result) {
        DataType type = result.getResolvedSchema().toSinkRowDataType().toInternal();
        RowType columns = (RowType) type.getLogicalType();
        DataStream<RowData> rows = tables.toDataStream(result, type);
        rows.map(row -> Rows.encode(row, columns), BYTES).name("encode")
            .transform("to MoteQL", Types.VOID, new Sink(this)).setParallelism(1)
            .sinkTo(new DiscardingSink<>()).setParallelism(1);
    }

    @SuppressWarnings("deprecation")
    private static final class Source implements SourceFunction<byte[]> {
        private static final long serialVersionUID = 1;
        private final Bridge bridge;
        private transient volatile Socket socket;

        Source(Bridge bridge) {
            this.bridge = bridge;
        }

        @Override
        public void run(SourceContext<byte[]> out) throws IOException {
            try (Socket own = socket = bridge.connect('I')) {
                DataInputStream in = new DataInputStream(new BufferedInputStream(own.getInputStream(), 1 << 16));
                for (int kind = in.read(); kind != END; kind = in.read()) {
                    if (kind == ROWS) {
                        byte[] frame = new byte[in.readInt()];
                        in.readFully(frame);
                        synchronized (out.getCheckpointLock()) {
                            out.collect(frame);
                        }
                    } else if (kind == MARK) {
                        Watermark mark = new Watermark(in.readLong());
                        synchronized (out.getCheckpointLock()) {
                            out.emitWatermark(mark);
                        }
                    } else {
                        throw new IOException("MoteQL has gone away");
                    }
                }
            }
        }

        @Override
        public void cancel() {
            try {
                if (socket != null) {
                    socket.close();
                }
            } catch (IOException e) {
                // The task ends either way.
            }
        }
    }

    private static final class Decoder implements FlatMapFunction<byte[], RowData> {
        private static final long serialVersionUID = 1;
        private final int input;
        private final RowType type;

        Decoder(int input, RowType type) {
            this.input = input;
            this.type = type;
        }

        @Override
        public void flatMap(byte[] frame, Collector<RowData> out) {
            ByteBuffer in = ByteBuffer.wrap(frame);
            if (in.getInt() == input) {
                while (in.hasRemaining()) {
                    out.collect(Rows.decode(in, type));
                }
            }
        }
    }

    private static final class Sink extends AbstractStreamOperator<Void> implements OneInputStreamOperator<byte[], Void> {
        private static final long serialVersionUID = 1;
        private final Bridge bridge;
        private transient Socket socket;
        private transient DataOutputStream out;

        Sink(Bridge bridge) {
            this.bridge = bridge;
        }

        @Override
        public void open() throws IOException {
            socket = bridge.connect('O');
            out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream(), 1 << 16));
        }

        @Override
        public void processElement(StreamRecord<byte[]> row) throws IOException {
            out.write(ROWS);
            out.writeInt(row.getValue().length);
            out.write(row.getValue());
        }

        @Override
        public void processWatermark(Watermark mark) throws IOException {
            out.write(MARK);
            out.writeLong(mark.getTimestamp());
            out.flush();
        }

        @Override
        public void finish() throws IOException {
            out.write(END);
            out.flush();
        }

        @Override
        public void close() throws Exception {
            if (socket != null) {
                socket.close();
            }
            super.close();
        }
    }
}
