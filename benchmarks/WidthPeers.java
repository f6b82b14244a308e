// Weka for width.py; width_worker.py describes the lines in and out.

import java.io.*;
import java.util.*;
import weka.classifiers.trees.J48;
import weka.core.*;

public class WidthPeers {
    static final Map<String, Instances> loaded = new HashMap<>();

    static Instances read(String stem) throws IOException {
        try (Reader file = new BufferedReader(new FileReader(stem + ".arff"))) {
            Instances rows = new Instances(file);
            rows.setClassIndex(rows.numAttributes() - 1);
            return rows;
        }
    }

    static Instances table(String stem) throws IOException {
        if (!loaded.containsKey(stem)) loaded.put(stem, read(stem));
        return loaded.get(stem);
    }

    static double accuracy(Instances train, Instances test) throws Exception {
        J48 tree = new J48();
        tree.buildClassifier(train);
        double right = 0;
        for (int row = 0; row < test.numInstances(); row++)
            if (tree.classifyInstance(test.instance(row)) == test.instance(row).classValue()) right++;
        return right / test.numInstances();
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("c45/Weka J48\tread-arff/Weka");
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); ) {
            String[] parts = input.nextLine().split("\t");
            String key = parts[0], stem = parts[1], figure = "";
            if (key.startsWith("load")) table(stem + "-test");
            if (key.startsWith("c45")) table(stem);
            long start = System.nanoTime();
            if (key.startsWith("c45")) figure += accuracy(table(stem), table(stem + "-test"));
            if (key.startsWith("read")) read(stem);
            System.out.println((System.nanoTime() - start) / 1e9 + "\t" + figure);
        }
    }
}
