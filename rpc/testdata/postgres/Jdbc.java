import java.math.BigDecimal;
import java.sql.*;
import java.time.Instant;

/** Uses the server through the JDBC driver. */
class Jdbc {
    static void print(ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            var line = new StringBuilder();
            for (var column : columns) line.append(rows.getString(column)).append(' ');
            System.out.println(line);
        }
    }

    public static void main(String[] arguments) throws SQLException {
        var url = "jdbc:postgresql://" + System.getenv("PGHOST") + ":" + System.getenv("PGPORT") + "/home";
        try (var conn = DriverManager.getConnection(url, "me", System.getenv("PGPASSWORD"))) {
            System.out.println(conn.isValid(60) + " " + conn.getSchema() + " " + conn.getTransactionIsolation());
            var catalog = conn.getMetaData();
            print(catalog.getSchemas(), "TABLE_SCHEM");
            print(catalog.getTables(null, "public", "K%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
            print(catalog.getColumns(null, null, "Kinds", "%"), "ORDINAL_POSITION", "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE", "COLUMN_DEF");
            print(catalog.getPrimaryKeys(null, "public", "Kinds"), "COLUMN_NAME", "KEY_SEQ", "PK_NAME");
            print(catalog.getImportedKeys(null, "public", "Kinds"), "FK_NAME");

            conn.setAutoCommit(false);
            var noon = Timestamp.from(Instant.parse("2026-01-05T12:00:00.000250Z"));
            var insert = conn.prepareStatement("insert into Kinds values (?, ?, ?, ?, ?)");
            for (int n = 0; n < 8; n++) {
                insert.setString(1, "k" + n);
                insert.setInt(2, n);
                insert.setBigDecimal(3, new BigDecimal(n + ".25"));
                insert.setBoolean(4, n == 7);
                insert.setTimestamp(5, noon);
                insert.addBatch();
            }
            System.out.println(insert.executeBatch().length);
            conn.commit();

            // After five runs the driver names the statement, and asks for binary values.
            var select = conn.prepareStatement("select n, r, b, at from Kinds where n = ? and at <= ?");
            for (int n = 0; n < 8; n++) {
                select.setLong(1, n);
                select.setTimestamp(2, noon);
                var row = select.executeQuery();
                row.next();
                System.out.println(row.getObject(1) + " " + row.getObject(2) + " " + row.getObject(3) + " " + row.getTimestamp(4).toInstant());
            }

            var inParts = conn.createStatement();
            inParts.setFetchSize(3);
            print(inParts.executeQuery("select k from Kinds where n > 1"), "k");
            inParts.setFetchSize(1);
            var slides = inParts.executeQuery("select count(*) as n from T [range 1 second slide 10 millis]");
            System.out.println(slides.next() + " " + slides.next() + " " + slides.getInt("n"));
            slides.close();
            conn.rollback();
            try {
                inParts.executeQuery("select * from Nope");
            } catch (SQLException error) {
                System.out.println(error.getSQLState());
            }
        }
    }
}
