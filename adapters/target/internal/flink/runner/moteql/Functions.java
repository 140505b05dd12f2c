package moteql;

import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;

/**
 * MoteQL's meaning where Flink's own functions have another: there integers wrap around, division by zero fails or is
 * infinite, and NaN is a number. The class Add is mq_add in SQL, and so on.
 */
public final class Functions {
    static void register(TableEnvironment tables) {
        for (Class<?> function : Functions.class.getClasses()) {
            tables.createTemporarySystemFunction("mq_" + function.getSimpleName().toLowerCase(Locale.ROOT), function.asSubclass(ScalarFunction.class));
        }
    }

    private static ArithmeticException overflow(String what) {
        return new ArithmeticException("overflow: " + what + " is out of range for 64 bits");
    }

    public static final class Add extends ScalarFunction {
        public Long eval(Long x, Long y) {
            try {
                return x == null || y == null ? null : Math.addExact(x, y);
            } catch (ArithmeticException e) {
                throw overflow(x + " + " + y);
            }
        }
    }

    public static final class Subtract extends ScalarFunction {
        public Long eval(Long x, Long y) {
            try {
                return x == null || y == null ? null : Math.subtractExact(x, y);
            } catch (ArithmeticException e) {
                throw overflow(x + " - " + y);
            }
        }
    }

    public static final class Multiply extends ScalarFunction {
        public Long eval(Long x, Long y) {
            try {
                return x == null || y == null ? null : Math.multiplyExact(x, y);
            } catch (ArithmeticException e) {
                throw overflow(x + " * " + y);
            }
        }
    }

    public static final class Div extends ScalarFunction {
        public Long eval(Long x, Long y) {
            if (x == null || y == null || y == 0) {
                return null;
            } else if (x == Long.MIN_VALUE && y == -1) {
                throw overflow(x + " DIV " + y);
            }
            return x / y;
        }
    }

    public static final class Mod extends ScalarFunction {
        public Long eval(Long x, Long y) {
            return x == null || y == null || y == 0 ? null : x % y;
        }
    }

    public static final class Abs extends ScalarFunction {
        public Long eval(Long x) {
            if (x != null && x == Long.MIN_VALUE) {
                throw overflow("abs(" + x + ")");
            }
            return x == null ? null : Math.abs(x);
        }
    }

    /** Brings back a sum that was taken in 38 digits. */
    public static final class Total extends ScalarFunction {
        public Long eval(@DataTypeHint("DECIMAL(38, 0)") BigDecimal x) {
            if (x != null && x.toBigInteger().bitLength() > 63) {
                throw overflow("the total " + x);
            }
            return x == null ? null : x.longValue();
        }
    }

    /** The cast of a DOUBLE, which rounds halves to even. */
    public static final class Int extends ScalarFunction {
        public Long eval(Double x) {
            if (x != null && !(x >= -0x1p63 && x < 0x1p63)) {
                throw new ArithmeticException("cannot cast: " + x + " is out of range for an INT");
            }
            return x == null ? null : (long) Math.rint(x);
        }
    }

    private static Double number(double x) {
        return Double.isNaN(x) ? null : x;
    }

    public static final class Number extends ScalarFunction {
        public Double eval(Double x) {
            return x == null ? null : number(x);
        }
    }

    public static final class Divide extends ScalarFunction {
        public Double eval(Double x, Double y) {
            return x == null || y == null || y == 0 ? null : number(x / y);
        }
    }

    public static final class Remainder extends ScalarFunction {
        public Double eval(Double x, Double y) {
            return x == null || y == null ? null : number(x % y);
        }
    }

    /** Flink's SQRT is a power, and so infinite for minus infinity. */
    public static final class Sqrt extends ScalarFunction {
        public Double eval(Double x) {
            return x == null ? null : number(Math.sqrt(x));
        }
    }

    /** Rounds to whole multiples of 1 / scale. Flink's ROUND goes by decimal digits, and fails on an infinity. */
    public static final class Round extends ScalarFunction {
        public Double eval(Double x, Double scale) {
            if (x == null || !(Math.abs(x * scale) < 0x1p53)) {
                return x;
            }
            double size = Math.abs(x * scale), whole = Math.floor(size);
            return Math.copySign(size - whole < 0.5 ? whole : whole + 1, x) / scale;
        }
    }

    /** Flink hashes a DOUBLE by its bits, in which -0 is not 0. */
    public static final class Key extends ScalarFunction {
        public Double eval(Double x) {
            return x == null ? null : x + 0.0;
        }
    }

    /** Orders an INT and a DOUBLE without rounding the first. */
    public static final class Compare extends ScalarFunction {
        public Integer eval(Long x, Double y) {
            if (x == null || y == null) {
                return null;
            } else if (x.doubleValue() != y) {
                return x.doubleValue() < y ? -1 : 1;
            }
            return y == 0x1p63 ? -1 : Long.compare(x, y.longValue());
        }
    }

    /** Hides a condition from the optimiser, which would cut off a stream, watermarks and all, where none can pass. */
    public static final class Holds extends ScalarFunction {
        public boolean eval(Boolean p) {
            return p != null && p;
        }

        @Override
        public boolean supportsConstantFolding() {
            return false;
        }
    }

    public static final class Nanos extends ScalarFunction {
        public Long eval(@DataTypeHint("TIMESTAMP(3)") LocalDateTime t) {
            try {
                return Math.multiplyExact(t.toInstant(ZoneOffset.UTC).toEpochMilli() - Rows.AHEAD, 1_000_000L);
            } catch (ArithmeticException e) {
                throw overflow("the window bound " + t);
            }
        }
    }

    public static final class Millis extends ScalarFunction {
        public @DataTypeHint("TIMESTAMP(3)") LocalDateTime eval(Long nanos) {
            return Rows.rowtime(nanos == null ? 0 : nanos).toLocalDateTime();
        }
    }
}
