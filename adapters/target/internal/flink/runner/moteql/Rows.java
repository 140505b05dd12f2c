package moteql;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** Rows on the bridge. A value is a byte, 0 for NULL, and else eight bytes or a length and so many, big-endian. */
final class Rows {
    /** The last column of an input does not travel. It is the first, which has nanoseconds, in whole milliseconds. */
    static final String ROWTIME = "mq_rowtime";
    /** Flink's time is 400 years ahead, in milliseconds: its windows and joins lose rows from before 1970. */
    static final long AHEAD = 146_097L * 86_400_000L;

    static RowType typeOf(List<String> columns) {
        List<RowType.RowField> fields = new ArrayList<>();
        for (String column : columns) {
            String[] parts = column.split(":");
            fields.add(new RowType.RowField(parts[0], LogicalTypeParser.parse(parts[1], Rows.class.getClassLoader())));
        }
        fields.add(new RowType.RowField(ROWTIME, new TimestampType(3)));
        return new RowType(false, fields);
    }

    static TimestampData rowtime(long nanos) {
        return TimestampData.fromEpochMillis(Math.floorDiv(nanos, 1_000_000L) + AHEAD);
    }

    static RowData decode(ByteBuffer in, RowType type) {
        int last = type.getFieldCount() - 1;
        GenericRowData row = new GenericRowData(last + 1);
        for (int i = 0; i < last; i++) {
            if (in.get() != 0) {
                row.setField(i, value(in, type.getTypeAt(i).getTypeRoot()));
            }
        }
        row.setField(last, rowtime(row.getLong(0)));
        return row;
    }

    private static Object value(ByteBuffer in, LogicalTypeRoot type) {
        switch (type) {
            case BOOLEAN:
                return in.getLong() != 0;
            case BIGINT:
                return in.getLong();
            case DOUBLE:
                return in.getDouble();
            default:
                byte[] bytes = new byte[in.getInt()];
                in.get(bytes);
                return type == LogicalTypeRoot.VARCHAR ? StringData.fromBytes(bytes) : bytes;
        }
    }

    static byte[] encode(RowData row, RowType type) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(16 * row.getArity());
        DataOutputStream out = new DataOutputStream(bytes);
        for (int i = 0; i < row.getArity(); i++) {
            out.writeBoolean(!row.isNullAt(i));
            if (row.isNullAt(i)) {
                continue;
            }
            LogicalTypeRoot root = type.getTypeAt(i).getTypeRoot();
            switch (root) {
                case BOOLEAN:
                    out.writeLong(row.getBoolean(i) ? 1 : 0);
                    break;
                case BIGINT:
                    out.writeLong(row.getLong(i));
                    break;
                case DOUBLE:
                    out.writeDouble(row.getDouble(i));
                    break;
                case VARCHAR:
                case VARBINARY:
                    byte[] value = root == LogicalTypeRoot.VARCHAR ? row.getString(i).toBytes() : row.getBinary(i);
                    out.writeInt(value.length);
                    out.write(value);
                    break;
                default:
                    throw new IOException("the bridge carries no " + type.getTypeAt(i));
            }
        }
        return bytes.toByteArray();
    }
}
